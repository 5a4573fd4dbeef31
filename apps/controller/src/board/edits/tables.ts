import type { Edit, EditRecord } from '@nightcrew/protocol';
import type { Generated } from 'kysely';

export interface EditTables {
  /** What people have changed from the page. A row waits its turn, and then stays as the record of who did what. */
  edits: {
    id: Generated<number>;
    /** The browser's id for it. */
    nonce: string;
    key: string;
    edit: Edit;
    actor: string;
    at: Generated<Date>;
    state: Generated<EditRecord['state']>;
    note: string | null;
    created: string | null;
    /** Raised before each try, so that after a crash we know that one may have landed. */
    tries: Generated<number>;
    /** The tries that failed for another reason than an outage. */
    failures: Generated<number>;
    not_before: Date | null;
    /** The entry's newest event before any label was changed. What the edit causes comes after it. */
    after_event: number | null;
    settled_at: Date | null;
  };
}
