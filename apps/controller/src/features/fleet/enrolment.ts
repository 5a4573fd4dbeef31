import { hashToken, newToken } from '@nightcrew/host';
import { type JoinRequest, UserError } from '@nightcrew/protocol';
import { Mutex } from 'async-mutex';
import type { Db, Row } from '../../store/schema.ts';
import { readSetting, writeSetting } from '../../store/settings.ts';
import type { Store } from '../../store/store.ts';
import { enrolWorker } from '../../store/workers.ts';

type Known = Pick<Row<'workers'>, 'name' | 'token_hash' | 'revoked'>;
type Applicant = Pick<JoinRequest, 'name' | 'chosen' | 'formerly'>;

/** The machines of a pool join all at once, and must not pick the same free name. */
const naming = new Mutex();

/** The name that a joining machine gets. It is never that of another machine whose credential still works. */
export function nameFor({ name, chosen, formerly }: Applicant, known: Known[]): string {
  const self = known.find(({ token_hash }) => token_hash === formerly);
  if (self && !chosen) return self.name;
  const taken = new Set(known.filter((other) => other !== self && !other.revoked).map((other) => other.name));
  if (chosen && taken.has(name)) {
    throw new UserError(
      `Another worker is called ${name}. Choose a different --name, or free this one with \`nightcrew fleet revoke ${name}\` on the controller. The code still works.`,
    );
  }
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name}-${number}`;
  return free;
}

/** Gives a machine that has shown a pairing code its credential. `returning` says that it was a worker here before. */
export function admitWorker(
  { db, signals, log }: Store,
  applicant: Applicant,
  nodeId: string | null,
): Promise<{ name: string; token: string; returning: boolean }> {
  return naming.runExclusive(async () => {
    const known = await knownWorkers(db);
    const name = nameFor(applicant, known);
    const self = known.find(({ token_hash }) => token_hash === applicant.formerly);
    const token = await db.transaction().execute(async (trx) => {
      if (self && self.name !== name) {
        // Under a new name it is a new worker, and must not leave its old credential working.
        const retired = { revoked: true, token_hash: hashToken(newToken('worker')) };
        await trx.updateTable('workers').set(retired).where('name', '=', self.name).execute();
      }
      return enrolWorker(trx, name, nodeId);
    });
    log.info({ worker: name }, 'worker paired');
    signals.emit('credentials');
    signals.emit('fleet');
    return { name, token, returning: self !== undefined };
  });
}

/** The worker beside the controller keeps the name that it first had. */
export function enrolLocalWorker(db: Db, hostName: string): Promise<string> {
  return naming.runExclusive(async () => {
    const name =
      (await readSetting(db, 'localWorker')) ?? nameFor({ name: hostName, chosen: false }, await knownWorkers(db));
    await writeSetting(db, 'localWorker', name);
    return enrolWorker(db, name);
  });
}

function knownWorkers(db: Db): Promise<Known[]> {
  return db.selectFrom('workers').select(['name', 'token_hash', 'revoked']).execute();
}
