import type { FileVersion } from '@nightcrew/protocol';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { forLargeAnswers } from '../api/client.ts';
import { UNREAD } from './file-facts.ts';
import { codeCache } from './reading.ts';

/** Drawn on a canvas, so a repository's file gets no address at which it could run, and the page's policy no exception. */
export function Picture({
  item,
  version,
  caption,
}: {
  item: string;
  version: FileVersion;
  caption: string;
}): ReactNode {
  const { data, error } = useQuery(
    {
      queryKey: ['picture', version.id],
      async queryFn() {
        const base64 = await forLargeAnswers().changes.blob.query({ item, id: version.id });
        return createImageBitmap(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
      },
    },
    codeCache,
  );
  return (
    <figure>
      <figcaption className="quiet">
        {caption}
        {data && `, ${data.width} × ${data.height}`}
        {error && `: ${error.message} ${UNREAD}`}
      </figcaption>
      {data && (
        <canvas
          ref={(canvas) => canvas?.getContext('2d')?.drawImage(data, 0, 0)}
          width={data.width}
          height={data.height}
          role="img"
          aria-label={`${version.path}, ${caption.toLowerCase()}`}
        />
      )}
    </figure>
  );
}
