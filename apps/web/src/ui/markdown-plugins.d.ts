declare module 'markdown-it-footnote' {
  export default function footnotes(parser: import('markdown-it').MarkdownIt): void;
}

declare module 'markdown-it-emoji' {
  export function full(parser: import('markdown-it').MarkdownIt, options: { shortcuts: object }): void;
}
