export const bookkeeping: string = `
alter table leases add column settings jsonb;
alter table outbox add column failures integer not null default 0;
alter table edits add column failures integer not null default 0;

update jobs set note = null where note is not null and state not in ('queued', 'running');
`;
