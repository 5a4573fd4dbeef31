import { type ProjectView, UserError } from '@nightcrew/protocol';
import type { Links, Listed } from './board.ts';

export interface ProjectOutline {
  id: string;
  title: string;
  url: string;
  /** Its single-select fields. */
  choices: SelectField[];
  /** The one of them that is named Status. */
  status: SelectField | null;
  /** Its first iteration field, with the iterations in order. */
  iteration: { id: string; name: string; options: Iteration[] } | null;
}

interface SelectField {
  id: string;
  name: string;
  options: { id: string; name: string }[];
}

interface Iteration {
  id: string;
  title: string;
  startsOn: string;
  days: number;
}

export interface Placement {
  itemId: string;
  status: string | null;
  iteration: string | null;
}

/** An issue or a pull request in a Project. */
export interface Placed extends Listed {
  links: Links;
  placement: Placement;
}

/** The same, with no more than says which it is. */
export interface Member {
  repo: string;
  number: number;
  /** Its value of the field that was asked for. */
  optionId: string | null;
}

/** What only a person can put right is thrown as a `UserError`. */
export interface Project {
  outline(): Promise<ProjectOutline>;
  views(): Promise<ProjectView[]>;
  items(outline: ProjectOutline): Promise<Placed[]>;
  item(outline: ProjectOutline, id: string): Promise<Placed | null>;
  /** Much cheaper than `items`, and includes what is archived. `field` names a single-select field. */
  members(outline: ProjectOutline, field?: string): Promise<Member[]>;
  /** Returns the item's id, which is the same if it was already there. */
  add(outline: ProjectOutline, nodeId: string): Promise<string>;
  /** An `optionId` of null clears the field. */
  set(outline: ProjectOutline, itemId: string, field: 'status' | 'iteration', optionId: string | null): Promise<void>;
}

export interface Projects {
  /** `name` is `owner/number`. It makes no request. */
  get(name: string): Project;
}

export function projectOn({ projects }: { projects?: Projects }, name: string): Project {
  if (!projects) throw new UserError(`Project ${name} cannot be used, since this forge has no Projects.`);
  return projects.get(name);
}
