import type { Command } from 'commander';
import { ITEM, JSON_OUTPUT, wholeNumber } from './options.ts';

export function addWatchCommands(program: Command): void {
  program
    .command('status')
    .description('show workers, jobs, and why each job waits')
    .option('--json', JSON_OUTPUT)
    .action(async (options) => (await import('../commands/status.ts')).status(options));
  program
    .command('digest')
    .description('show what merged, what needs a decision, and what it cost')
    .option('--since <when>', 'a span such as 12h or 7d, or a time such as "2026-01-31 22:00"', '24h')
    .option('--json', JSON_OUTPUT)
    .action(async (options) => (await import('../commands/digest.ts')).digest(options));
  program
    .command('logs')
    .description("print the transcripts of an item's runs")
    .argument('<item>', ITEM)
    .option('-f, --follow', 'keep printing until the item has no unfinished job')
    .option('--full', 'print tool output uncut')
    .option('--run <number>', 'only this run, as numbered by `history`', wholeNumber(1, 2 ** 31 - 1))
    .option('--prompt', "print a run's prompt instead (default: the latest run's)")
    .action(async (item, options) => (await import('../commands/logs.ts')).logs(item, options));
  program
    .command('diff')
    .description("print an item's change, published or not")
    .argument('<item>', ITEM)
    .option('--published', 'the pull request as it stands, even if there is newer work')
    .option('--since <commit>', 'only what is new since this commit, less what came from the base')
    .option('--binary', 'include the contents of binary files, which `git apply` needs')
    .action(async (item, options) => (await import('../commands/diff.ts')).diff(item, options));
  program
    .command('history')
    .description("show an item's events, runs, tokens and cost")
    .argument('<item>', ITEM)
    .option('--json', JSON_OUTPUT)
    .action(async (item, options) => (await import('../commands/history.ts')).history(item, options));
}
