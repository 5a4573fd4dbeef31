/** Stands in a text where something that its readers could not see was taken out. */
export const HIDDEN = '[hidden]';

export function hasHiddenMark(text: string): boolean {
  return /\[hidden(?: U\+\w{4})?\]/.test(text);
}

const INVISIBLE = String.raw`[[\p{Default_Ignorable_Code_Point}\p{Cc}\uFFF9-\uFFFB]--[\t\n\r]]`;
const NON_LATIN = String.raw`[[\p{L}\p{M}]--[\p{Script=Latin}\p{Default_Ignorable_Code_Point}]]`;
const RIGHT_TO_LEFT = String.raw`[\p{Script=Arabic}\p{Script=Hebrew}]`;

/** Where such a character does show, in the shape of its neighbours. */
const SPELLING = [
  String.raw`(?=\p{Emoji})\p{RGI_Emoji}`,
  String.raw`\p{Extended_Pictographic}[\uFE0E\uFE0F]`,
  String.raw`(?<=${NON_LATIN})[\u200C\u200D]`,
  String.raw`(?<=${RIGHT_TO_LEFT})[\u200E\u200F\u061C]`,
].join('|');

const ANY = new RegExp(INVISIBLE, 'v');
/** Made at first use, since the list of emoji is slow to parse. */
let runs: RegExp | undefined;
/** Tags and variation selectors can spell out a text, so their numbers are not given. */
const NAMEABLE = /^[^\p{Variation_Selector}\u{10000}-\u{10FFFF}]$/u;

export function hasInvisible(text: string): boolean {
  return ANY.test(text);
}

/** Puts a mark in place of characters that show as nothing or reorder others. A lone one is named: it may be the bug. */
export function withoutInvisible(text: string): string {
  if (!hasInvisible(text)) return text;
  runs ??= new RegExp(`${SPELLING}|(${INVISIBLE}+)`, 'gv');
  return text.replace(runs, (match, run?: string) => {
    if (!run) return match;
    return NAMEABLE.test(run) ? `[hidden U+${run.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}]` : HIDDEN;
  });
}
