import { type ReactNode, useState } from 'react';
import { useSession } from '../api/session.ts';
import { handOver, type Offer, otherOffers } from './offers.ts';
import type { Subject } from './use-details.ts';
import { useReply } from './use-reply.ts';

interface OfferButtonProps {
  offer: Pick<Offer, 'label' | 'obstacle'>;
  primary?: boolean;
  shortcut?: string;
  disabled: boolean;
  onPress(): void;
}

/** One that cannot work can still be pressed, so that it can say why. */
export function OfferButton({
  offer: { label, obstacle },
  primary,
  shortcut,
  disabled,
  onPress,
}: OfferButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={obstacle ? 'hindered' : primary ? 'primary' : undefined}
      title={obstacle ?? undefined}
      aria-keyshortcuts={shortcut}
      disabled={disabled}
      // The second click of two would land on whichever button has taken this one's place.
      onClick={({ detail }) => detail < 2 && onPress()}
    >
      {label}
    </button>
  );
}

/** The actions that are not the next step. */
export function OtherActions({ subject }: { subject: Subject }): ReactNode {
  const { me } = useSession();
  const { ready, situationOf, act } = useReply(subject);
  const [why, setWhy] = useState<string | null>(null);
  const [own, active] = [situationOf(subject), situationOf(subject.active)];
  if (me.role !== 'admin' || !own) return null;
  // With a reply, "Request changes" beside the box does the same.
  const unasked = active && awaitsMerge(subject) && !active.reply ? handOver(active) : null;
  const offers = [
    ...(unasked ? [{ key: subject.active.key, offer: unasked }] : []),
    ...otherOffers(own).map((offer) => ({ key: subject.key, offer })),
  ];
  return (
    <div className="handover">
      {offers.map(({ key, offer }) => (
        <OfferButton
          key={offer.label}
          offer={offer}
          disabled={!ready}
          onPress={() => (offer.edit ? act(key, offer.edit) : setWhy(offer.obstacle))}
        />
      ))}
      {why && (
        <p className="caution" role="alert">
          {why}
        </p>
      )}
    </div>
  );
}

/** Whether the next step is to judge a pull request, and not to help its agent on. */
export function awaitsMerge({ active, view }: Subject): boolean {
  const isStuck = ['question', 'failure', 'stopped', 'held'].includes(view?.need?.kind ?? '');
  return active.entry?.kind === 'pull' && !isStuck;
}
