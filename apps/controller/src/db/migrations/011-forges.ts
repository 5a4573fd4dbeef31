// Existing ids, which were GitHub's, stay: mirror folders and workers' caches are named by them.
export const forges: string = `
alter table repos add column forge text not null default 'github', add column forge_id text;
update repos set forge_id = id;
alter table repos
  alter column forge drop default,
  alter column forge_id set not null,
  alter column event_cursor type text,
  add unique (forge, forge_id);
`;
