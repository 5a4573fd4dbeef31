export const columns: string = `
alter table jobs add column kind text;
update jobs set kind = case
  when lane = 'author' then case when stage = 'review' then 'judge' else 'author' end
  when (select state->>'checkout' from items where id = jobs.item_id) is null then 'reviewer'
  else 'checkout-review' end;
drop index one_job_a_lane;
alter table jobs alter column kind set not null, drop column lane;
create unique index one_job_an_item on jobs (item_id) where state in ('queued', 'running') and kind <> 'reviewer';
create unique index one_job_a_reviewer on jobs (item_id, agent) where state in ('queued', 'running') and kind = 'reviewer';

drop index items_by_phase;
alter table items
  add column phase text generated always as (state->>'phase') stored,
  add column title text generated always as (state->>'title') stored,
  add column pull_number integer generated always as ((state->'pull'->>'number')::integer) stored,
  add column has_open_pull boolean generated always as (coalesce(state->'pull'->>'open' = 'true', false)) stored,
  add column has_merge_turn boolean generated always as (state->>'turn' is not null) stored,
  add column checkout_request text generated always as (state->'checkout'->>'requestId') stored;
create index items_by_phase on items (phase);

alter table repos alter column forge drop not null, alter column forge_id drop not null;
update repos set forge = null, forge_id = null where id = -1;
`;
