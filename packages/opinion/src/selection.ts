import { posix } from 'node:path';

// A list of what may be sent, not of what may not: data and settings files hold secrets in too many shapes.
const SOURCE_EXTENSIONS = new Set(
  `asm astro bash bat c cc cjs clj cljc cljs cmake cpp cr cs css cts cu cxx d dart el elm erb erl ex exs f90 fish fs gd
   gleam glsl go gql gradle graphql groovy h hh hpp hrl hs htm html java jl js jsx kt kts less lisp lua m mjs mk ml mli
   mm mts nim nix php pl pm prisma proto ps1 py pyi pyx r rake rb rkt rs s sass scala scm scss sh sol sql sv svelte
   swift tcl tf ts tsx v vb vhd vue zig zsh bats feature`.split(/\s+/),
);
const SOURCE_NAME = /^(?:makefile|dockerfile|containerfile|rakefile|gemfile|justfile|cmakelists\.txt)$/;

const SECRET_FOLDER = /(?:^|\/)(?:\.?secrets?|\.ssh|\.aws|\.gnupg|\.env)\//;
const SECRET_NAME =
  /^\.env|\.env(?:\.|$)|^\.?(?:secrets?|credentials)(?:\.\w+)?$|^id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:pem|key|p12|pfx|tfvars)$|^\.(?:npmrc|netrc|pypirc)$/;
const NOT_YOURS = /(?:^|\/)(?:node_modules|vendor|third_party|dist|\.?venv)\/|\.min\.\w+$/;
/** U+FFFD stands for bytes that were not UTF-8. */
const ODD_NAME = /[\p{Cc}\u202a-\u202e\u2066-\u2069\ufffd]/u;

export function mayContainSecrets(path: string): boolean {
  const lower = path.toLowerCase();
  return SECRET_FOLDER.test(lower) || SECRET_NAME.test(posix.basename(lower));
}

/** Why a path is never sent, going by its name alone. Null if it may be. */
export function reasonInName(path: string): string | null {
  const name = posix.basename(path).toLowerCase();
  if (mayContainSecrets(path)) return 'may hold secrets';
  if (ODD_NAME.test(path)) return 'its name has control characters or is not UTF-8';
  if (NOT_YOURS.test(path)) return 'generated or vendored';
  const isSource = SOURCE_NAME.test(name) || SOURCE_EXTENSIONS.has(posix.extname(name).slice(1));
  return isSource && !path.endsWith('/') ? null : 'not a source or test file';
}

/** Whether `path` is `chosen`, or lies in that folder. Both are relative to the root, which is the empty path. */
export function isWithin(path: string, chosen: string): boolean {
  return chosen === '' || path === chosen || path.startsWith(`${chosen}/`);
}
