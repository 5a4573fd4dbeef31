import type { ReactNode } from 'react';
import { useOverview } from '../api/live.ts';
import { useSession } from '../api/session.ts';
import { useBoard } from '../backlog/store.ts';
import { ThisDevice } from '../offline/this-device.tsx';
import { count } from '../ui/format.ts';
import { Loading, useTitle } from '../ui/parts.tsx';
import { Projects } from './projects.tsx';
import { Repositories } from './repositories.tsx';

export function SettingsPage(): ReactNode {
  const catalogue = useBoard()?.catalogue;
  const configProblem = useOverview().data?.configProblem;
  const { me } = useSession();
  useTitle('Settings · Nightcrew');
  if (!catalogue) return <Loading />;
  const { closedDays } = catalogue;
  return (
    <>
      <div className="sky">
        <div className="column hero settings">
          <div>
            <h1>Settings</h1>
            <p className="facts">
              The board shows what is open in these sources
              {closedDays
                ? `, and what was closed in the last ${count(closedDays, 'day')}, up to 1,000 a repository`
                : ''}
              . {me.role === 'admin' ? 'Changes are saved in config.yaml.' : 'Only an administrator can change them.'}
            </p>
          </div>
        </div>
      </div>
      <div className="column stack settings sources">
        {configProblem && <p className="caution">{configProblem}</p>}
        <Repositories repos={catalogue.repos} />
        <Projects projects={catalogue.projects} />
        <ThisDevice />
      </div>
    </>
  );
}
