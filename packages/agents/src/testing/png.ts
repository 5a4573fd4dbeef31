/** A blue picture, 32 pixels by 20. */
export const PNG: Buffer = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAACAAAAAUCAIAAABj86gYAAAAIElEQVR42mPwcNtBU8QwasGoBaMWjFowasGoBaMWEIMAunUvLi6gxocAAAAASUVORK5CYII=',
  'base64',
);
