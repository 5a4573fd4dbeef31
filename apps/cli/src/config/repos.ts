import { isDeepStrictEqual } from 'node:util';
import {
  type Config,
  defaultRepoConfig,
  notARepository,
  parseRepoName,
  type RepoConfig,
  sameName,
  UsageError,
} from '@nightcrew/protocol';

/** The repositories that someone typed, each once. */
export function parseRepoArguments(texts: string[]): string[] {
  const names = texts.map((text) => {
    const name = parseRepoName(text);
    if (!name) throw new UsageError(notARepository(text));
    return name;
  });
  return names.filter((name, at) => names.findIndex((other) => sameName(other, name)) === at);
}

/** Adds repositories with default settings. One that is configured already keeps its own. */
export function addRepos(config: Config, names: string[]): Config {
  const added = names.filter((name) => !config.repos.some((repo) => sameName(repo.name, name)));
  return { ...config, repos: [...config.repos, ...added.map(defaultRepoConfig)] };
}

/** A paired machine may list its controller's repositories just to open paths to their jobs. Those are not its own. */
export function withOwnRepos(config: Config, hasJoined: boolean): Config {
  const onlyOpensPaths = ({ sandboxWritable, ...rest }: RepoConfig): boolean =>
    sandboxWritable.length > 0 && isDeepStrictEqual({ ...rest, sandboxWritable: [] }, defaultRepoConfig(rest.name));
  return hasJoined ? { ...config, repos: config.repos.filter((repo) => !onlyOpensPaths(repo)) } : config;
}

/** Whether there is anything to work on, or to show on the board. */
export function hasSources({ repos, sources }: Config): boolean {
  return repos.length + sources.repos.length + sources.projects.length > 0;
}
