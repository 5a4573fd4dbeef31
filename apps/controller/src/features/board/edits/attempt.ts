import type { Edit, EditOf } from '@nightcrew/protocol';
import type { EditRow } from '../../../store/edits.ts';
import type { BoardDeps } from '../deps.ts';
import type { Target } from '../target.ts';

/** One try at an edit. */
export interface Attempt<Kind extends Edit['kind']> extends Target {
  row: EditRow;
  edit: EditOf<Kind>;
  /** An earlier try may have reached GitHub: look before writing again. */
  isRepeat: boolean;
}

/** Makes one edit, safely however often it is called. Returns a note if it did not go quite as asked. */
export type EditSender<Kind extends Edit['kind']> = (ctx: BoardDeps, attempt: Attempt<Kind>) => Promise<string | null>;
