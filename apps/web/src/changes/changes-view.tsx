import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useSession } from '../api/session.ts';
import { count } from '../ui/format.ts';
import { Section } from '../ui/parts.tsx';

export default function ChangesView({ entryKey }: { entryKey: string }): ReactNode {
  const { api } = useSession();
  const { data } = useQuery({
    queryKey: ['change', entryKey],
    queryFn: () => api.changes.read.query({ item: entryKey }),
  });
  if (!data) return null;
  return (
    <Section title="Changes" note={count(data.files.length, 'file')}>
      <ul className="card rows">
        {data.files.map(({ path }) => (
          <li key={path}>{path}</li>
        ))}
      </ul>
    </Section>
  );
}
