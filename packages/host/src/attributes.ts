import { open } from 'node:fs/promises';
import { getAttrSync, removeAttrSync } from 'fs-native-extensions';

/** Whether a file or folder has this extended attribute. */
export function hasAttribute(path: string, name: string): Promise<boolean> {
  return opened(path, (descriptor) => getAttrSync(descriptor, name) !== null);
}

export function removeAttribute(path: string, name: string): Promise<void> {
  return opened(path, (descriptor) => removeAttrSync(descriptor, name));
}

async function opened<T>(path: string, use: (descriptor: number) => T): Promise<T> {
  const file = await open(path);
  try {
    return use(file.fd);
  } finally {
    await file.close();
  }
}
