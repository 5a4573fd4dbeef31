export const commands: string = `
alter table repos add column commands_from text;
`;
