import { createContext, type ReactNode, useCallback } from 'react';
import { type Subscribe, useLive } from '../api/live.ts';
import type { ItemFiles } from '../api/types.ts';
import { ImageCopies } from '../ui/markdown-links.tsx';

export const FilesContext = createContext<ItemFiles | null>(null);

/** Follows an item's attachments and evidence, for what is inside it. Its Markdown then shows the controller's copies. */
export function FilesOf({ item, children }: { item: string | undefined; children: ReactNode }): ReactNode {
  const watch = useCallback<Subscribe<ItemFiles>>(
    (api, observer) => (item ? api.page.files.subscribe({ item }, observer) : { unsubscribe(): void {} }),
    [item],
  );
  const files = useLive(`files of ${item}`, watch).data;
  const copyOf = useCallback(
    (wanted: string) =>
      [...(files?.attachments ?? []), ...(files?.evidence.flatMap((run) => run.files) ?? [])].find(
        ({ address, type }) => address === wanted && type.startsWith('image/'),
      )?.url ?? undefined,
    [files],
  );
  return (
    <FilesContext value={files}>
      <ImageCopies value={copyOf}>{children}</ImageCopies>
    </FilesContext>
  );
}
