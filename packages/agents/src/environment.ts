import type { Environment } from './variables.ts';

/** Variables that say where tools and their stores are. */
export const TOOL_FOLDERS = [
  ...['XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'XDG_CACHE_HOME', 'XDG_STATE_HOME'],
  ...['JAVA_HOME', 'GRADLE_USER_HOME', 'SDKMAN_DIR', 'ANDROID_HOME', 'DOTNET_ROOT', 'NUGET_PACKAGES', 'GEM_HOME'],
  ...['GOPATH', 'GOROOT', 'GOBIN', 'GOCACHE', 'GOMODCACHE', 'CARGO_HOME', 'RUSTUP_HOME'],
  ...['NVM_DIR', 'FNM_DIR', 'VOLTA_HOME', 'PNPM_HOME', 'COREPACK_HOME', 'BUN_INSTALL', 'PLAYWRIGHT_BROWSERS_PATH'],
  ...['PYENV_ROOT', 'UV_CACHE_DIR', 'UV_PYTHON_INSTALL_DIR', 'RBENV_ROOT', 'ASDF_DATA_DIR', 'MISE_DATA_DIR'],
];

/** What any program needs to find its tools, language, proxy and certificates. A trailing `*` matches a prefix. */
const BASE = [
  ...['PATH', 'HOME', 'USER', 'LOGNAME', 'SHELL', 'TMPDIR', 'TZ', 'LANG', 'LANGUAGE', 'LC_*', 'DEVELOPER_DIR'],
  ...['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'NO_PROXY', 'http_proxy', 'https_proxy', 'all_proxy', 'no_proxy'],
  ...['SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'],
  ...TOOL_FOLDERS,
];

const SECRET_NAME = /KEY|TOKEN(?!S)|SECRET|PASSW|CREDENTIAL|AUTHORIZATION|HEADERS/i;

export function pickVariables(env: Environment, patterns: readonly string[]): Record<string, string> {
  const wanted = (name: string): boolean =>
    patterns.some((pattern) => (pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value !== undefined && wanted(name) ? [[name, value]] : [])),
  );
}

/** The part of the worker's environment that agents, `setup` and `check` may see. */
export function baseEnvironment(env: Environment, passEnv: readonly string[]): Record<string, string> {
  return pickVariables(env, [...BASE, ...passEnv]);
}

export function requestEnvironment(
  env: Environment,
  request: { env: Environment; stage: string; item: string },
): Environment {
  return { ...env, ...request.env, NIGHTCREW_STAGE: request.stage, NIGHTCREW_ITEM: request.item };
}

/** The credentials among the values, going by the names of the variables and of the fields of any JSON in them. */
export function secretsIn(env: Environment): string[] {
  return Object.entries(env).flatMap(([name, value = '']) => {
    const fields = [...value.matchAll(/"([\w-]+)"\s*:\s*"([^"]+)"/g)].map(([, key, text]) => [key, text]);
    return [[name, value], ...fields].flatMap(([key = '', text]) => (text && SECRET_NAME.test(key) ? [text] : []));
  });
}
