import type { CSSProperties, ReactNode } from 'react';

/** The colour is a stranger's text, so only six hex digits reach the style. */
function tint(color: string | null | undefined): CSSProperties | undefined {
  return color && /^[0-9a-f]{6}$/i.test(color) ? ({ '--label': `#${color}` } as CSSProperties) : undefined;
}

/** The colour only tints the chip and fills its dot, so the name is readable whatever it is. */
export function LabelChip({ name, color }: { name: string; color?: string | null }): ReactNode {
  return (
    <bdi className="label-chip" style={tint(color)} title={name}>
      {name}
    </bdi>
  );
}

export function LabelDot({ color }: { color: string | null }): ReactNode {
  return <i className="label-dot" style={tint(color)} />;
}
