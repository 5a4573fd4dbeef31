import { LIMITS } from '@nightcrew/protocol';
import picomatch from 'picomatch';
import type { Mirror } from '../../git/mirror.ts';

const WELL_KNOWN = [
  '{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,packages.lock.json,go.sum,Package.resolved}',
  '{yarn,bun,deno,Cargo,Gemfile,Podfile,Pipfile,poetry,pdm,uv,composer,flake,mix,pubspec}.lock',
  '*.{min.js,min.css,js.map,css.map,pb.go}',
  '*_pb2.py',
];

/** Tells generated files by their paths. `.gitattributes` is read from the base, so a change cannot fold itself away. */
export async function generatedIn(mirror: Mirror, base: string): Promise<(path: string) => boolean> {
  const file = await mirror.file(base, '.gitattributes');
  const attributes = file && file.bytes <= LIMITS.fileBytes ? await file.read() : '';
  const marked = attributes.split('\n').flatMap((line) => {
    const [pattern = '', ...words] = line.trim().split(/\s+/);
    const word = words.findLast((word) => /^[-!]?linguist-generated(=|$)/.test(word));
    return word && !/^[#!]/.test(pattern) ? [rule(pattern, !/^[-!]|=false$/.test(word))] : [];
  });
  const rules = [...WELL_KNOWN.map((pattern) => rule(pattern, true)), ...marked];
  return (path) => rules.findLast(({ matches }) => matches(path))?.generated ?? false;
}

function rule(pattern: string, generated: boolean): { matches(path: string): boolean; generated: boolean } {
  const glob = pattern.includes('/') ? pattern.replace(/^\/(?=.)/, '') : `**/${pattern}`;
  return { matches: picomatch(glob, { dot: true }), generated };
}
