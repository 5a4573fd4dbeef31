export const secondThoughts: string = `
alter table edits add column called_off_by text;
alter table messages add column nonce text unique;
`;
