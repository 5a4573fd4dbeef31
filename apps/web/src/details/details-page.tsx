import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { preloadChanges } from '../changes/changes.tsx';
import { Loading, Notice, useTitle } from '../ui/parts.tsx';
import { Contents } from './contents.tsx';
import { Heading } from './heading.tsx';
import { useDetailsKeys } from './keys.ts';
import { RoundBar } from './round-bar.tsx';
import { useSubject } from './use-details.ts';

export function DetailsPage({ item }: { item: string }): ReactNode {
  const subject = useSubject(item);
  const keys = useDetailsKeys();
  useEffect(preloadChanges, []);
  useTitle(`${item} · Nightcrew`);
  if (!subject.entry && !subject.details && !subject.view) {
    if (!subject.problem) return <Loading />;
    return (
      <Notice title={`Nothing to show for ${item}`}>
        <p>{subject.problem}</p>
        <RoundBar />
        <Link href="/board">Back to the board</Link>
      </Notice>
    );
  }
  return (
    <div className="details details-page" {...keys}>
      <div className="sky">
        <div className="column">
          <RoundBar />
          <Heading subject={subject} level="h1" />
        </div>
      </div>
      <Contents subject={subject} />
    </div>
  );
}
