import type { Catalogue } from '@nightcrew/protocol';
import { type FormEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { useBoard } from '../backlog/store.ts';
import { choicesFor } from '../edits/choices.ts';
import { NEW_ISSUE, useDraft } from '../edits/drafts.ts';
import { labelsAfter } from '../edits/overlay.ts';
import { usePendingEdits } from '../edits/pending.ts';
import { Picker } from '../edits/picker.tsx';
import { useEdit } from '../edits/use-edit.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Icon } from '../ui/icon.tsx';
import { useToast } from '../ui/toasts.tsx';
import { Composer, LONGEST_TEXT, submitOnChord } from './composer.tsx';
import { Chips } from './fields.tsx';

/** Closing it keeps what was typed. */
export function NewIssueDialog({ onClose }: { onClose(): void }): ReactNode {
  const catalogue = useBoard()?.catalogue;
  const { edit, canEdit } = useEdit();
  const toast = useToast();
  const form = useId();
  const titleBox = useRef<HTMLInputElement>(null);
  const [lastRepo, setRepo] = useDraft(NEW_ISSUE.repo);
  const [title, setTitle] = useDraft(NEW_ISSUE.title);
  const [body, setBody] = useDraft(NEW_ISSUE.body);
  const [labelLines, setLabelLines] = useDraft(NEW_ISSUE.labels);
  const labels = labelLines.split('\n').filter(Boolean);
  const setLabels = (names: string[]): void => setLabelLines(names.join('\n'));
  useEffect(() => titleBox.current?.focus(), []);
  const repos = catalogue?.repos.filter(({ mode }) => mode !== 'project').map(({ name }) => name) ?? [];
  const repo = repos.includes(lastRepo) ? lastRepo : repos[0];
  const underWay = [...usePendingEdits().values()]
    .flat()
    .flatMap(({ id, key, edit, state }) =>
      edit.kind === 'create' && state === 'waiting' ? { id, key, title: edit.title } : [],
    );
  const ready = canEdit && title.trim() !== '' && body.length <= LONGEST_TEXT;

  function create(event: FormEvent): void {
    event.preventDefault();
    if (!ready || !repo) return;
    edit(repo, { kind: 'create', title: title.trim(), body, labels });
    toast({ text: `Creating the issue in ${repo}…` });
    setTitle('');
    setBody('');
    setLabels([]);
    onClose();
  }

  return (
    <Dialog
      title="New issue"
      dismiss="Close"
      onClose={onClose}
      action={
        <button type="submit" form={form} className="primary" disabled={!ready || !repo}>
          Create
        </button>
      }
    >
      {!repo && <p className="caution">Add a repository in Settings first.</p>}
      {underWay.map(({ id, key, title }) => (
        <p key={id} className="caution">
          <q dir="auto">{title}</q> is already on its way to {key}.
        </p>
      ))}
      <form id={form} className="new-issue" onSubmit={create} onKeyDown={submitOnChord}>
        <select
          aria-label="Repository"
          value={repo}
          onChange={({ target }) => {
            setRepo(target.value);
            setLabels([]);
          }}
        >
          {repos.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <input
          ref={titleBox}
          className="field"
          aria-label="Title"
          placeholder="Title"
          dir="auto"
          maxLength={256}
          value={title}
          onChange={({ target }) => setTitle(target.value)}
        />
        <Composer label="Description" text={body} onChange={setBody} />
        {repo && catalogue && <LabelsButton repo={repo} catalogue={catalogue} labels={labels} onChange={setLabels} />}
      </form>
    </Dialog>
  );
}

const UNSAVED = {
  kind: 'issue' as const,
  state: 'open' as const,
  work: null,
  milestone: null,
  assignees: [],
  projects: [],
};

function LabelsButton(props: {
  repo: string;
  catalogue: Catalogue;
  labels: string[];
  onChange(labels: string[]): void;
}): ReactNode {
  const { repo, catalogue, labels, onChange } = props;
  const [anchor, setAnchor] = useState<Element | null>(null);
  const unsaved = { ...UNSAVED, repo, labels };
  return (
    <div className="facts">
      <button
        type="button"
        aria-haspopup="dialog"
        aria-expanded={anchor !== null}
        onClick={({ currentTarget }) => setAnchor(anchor ? null : currentTarget)}
      >
        <Icon name="plus" />
        Labels
      </button>
      <Chips repo={repo} names={labels} catalogue={catalogue} />
      {anchor && (
        <Picker
          title="Change labels"
          anchor={anchor}
          choices={choicesFor('labels', unsaved, catalogue, { people: [] })}
          onPick={({ edit }) => onChange(labelsAfter(labels, edit, catalogue.labelNames))}
          onClose={() => setAnchor(null)}
        />
      )}
    </div>
  );
}
