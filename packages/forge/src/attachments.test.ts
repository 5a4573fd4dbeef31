import { expect, test } from 'vitest';
import { shownAddresses } from './attachments.ts';

const URL = 'https://github.com/user-attachments/assets/1';

test.each([
  [`![The cart](${URL})`, true],
  [`\uFEFFLook:\r\n\r\n![](${URL} "A title")\r\n`, true],
  [`<img width="812" height="300" alt="Image" src="${URL}" />`, true],
  [`<img width=50% src='${URL}'>`, true],
  [`![The cart][shot]\n\n[shot]: ${URL}`, true],
  [`[![The cart](${URL})](${URL})`, true],
  [`<details><summary>More</summary>\n\n![x](${URL})\n\n</details>`, true],
  [`[crash.log](${URL})`, false],
  [`It is at ${URL}.`, false],
  [`|${URL}|`, false],
])('%j shows its address', (markdown, isImage) => {
  expect(shownAddresses(markdown)).toEqual([{ address: URL, isImage }]);
});

test.each([
  `<!-- ![x](${URL}) -->`,
  `[unused]: ${URL}`,
  `[](${URL})`,
  `<div hidden><img src="${URL}"></div>`,
  `<img alt="a > b" width="1" src="${URL}">`,
  `<img src="${URL}" height=0>`,
  `\`![x](${URL})\``,
  `\`\`\`\n${URL}\n\`\`\``,
  `| a |\n|---|\n| b | ![x](${URL}) |`,
])('%j shows none', (markdown) => {
  expect(shownAddresses(markdown)).toEqual([]);
});
