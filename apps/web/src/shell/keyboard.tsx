import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { Dialog } from '../ui/dialog.tsx';
import { useShortcuts } from '../ui/shortcuts.ts';
import { usePlaces } from './navigation.tsx';

const HELP: [keys: string, does: string][] = [
  ['/', 'Search'],
  ['c', 'Create an issue'],
  ['j k', 'Next, previous item'],
  ['← →', 'Next column, or fold sub-issues'],
  ['o Enter', 'Open the item'],
  ['Space', 'Pick a card up, or drop it'],
  ['l', 'Change labels'],
  ['a', 'Assign people'],
  ['m', 'Set milestone'],
  ['s', 'Set status'],
  ['i', 'Set iteration'],
  ['e', 'Edit the open item’s title'],
  ['r', 'Reply to the open item'],
  ['y', 'Approve, merge or continue it'],
  ['x', 'Request changes to it'],
  ['n', 'Go through what needs you, from Fleet'],
  ['Esc', 'Close, or cancel'],
];

/** The keys that work on every page, and the list of all keys. */
export function Keyboard(): ReactNode {
  const places = usePlaces();
  const [, navigate] = useLocation();
  const [helping, setHelping] = useState(false);
  useShortcuts({
    '?': () => setHelping(true),
    ...Object.fromEntries(places.map(({ keys, href }) => [keys, () => navigate(href)])),
  });
  if (!helping) return null;
  const help = [...HELP, ...places.map(({ keys, name }) => [keys, `Go to ${name}`] as const)];
  return (
    <Dialog title="Keyboard shortcuts" dismiss="Close" onClose={() => setHelping(false)}>
      <dl className="shortcuts">
        {help.map(([keys, does]) => (
          <div key={keys} className="spread">
            <dt>{does}</dt>
            <dd>
              {keys.split(' ').map((key, nth) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: a key may be pressed twice
                <kbd key={nth}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
