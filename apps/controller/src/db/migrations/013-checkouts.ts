// A review of a checkout belongs to no repository. It used to be filed under a made-up one.
export const checkouts: string = `
alter table items
  alter column repo_id drop not null,
  drop constraint items_repo_id_number_key,
  add unique nulls not distinct (repo_id, number);
alter table jobs alter column repo_id drop not null;
update items set repo_id = null where repo_id = -1;
update jobs set repo_id = null where repo_id = -1;
delete from repos where id = -1;
alter table repos alter column forge set not null, alter column forge_id set not null;
`;
