import { type Command, Option } from 'commander';
import { ITEM, JSON_OUTPUT } from './options.ts';

export function addControlCommands(program: Command): void {
  program
    .command('say')
    .description("send a message to an item's agent, also while it works")
    .argument('<item>', ITEM)
    .argument('<message...>', 'what to tell it')
    .option('--json', JSON_OUTPUT)
    .action(async (item, words, options) => (await import('../commands/say.ts')).say(item, words.join(' '), options));
  program
    .command('takeover')
    .description("hold an item's job, and open its files and conversation here")
    .argument('<item>', ITEM)
    .option('--code <code>', 'what a worker machine needs; --invite gives one')
    .addOption(new Option('--invite', 'on the controller: let another machine take it over').conflicts('code'))
    .option('--json', 'print where the files are as JSON, and open nothing')
    .action(async (item, options) => (await import('../commands/takeover.ts')).takeover(item, options));
  program
    .command('handback')
    .description('return an item that was taken over to the queue, with your edits')
    .argument('<item>', ITEM)
    .option('--discard', "send no edits; on the controller, this also ends another machine's take-over")
    .action(async (item, options) => (await import('../commands/handback.ts')).handback(item, options));
  addQueueCommands(program);
}

function addQueueCommands(program: Command): void {
  program
    .command('cancel')
    .description("stop an item's job and hand it to a person")
    .argument('<item>', ITEM)
    .action(async (item) => (await import('../commands/queue-control.ts')).cancel(item));
  program
    .command('retry')
    .description('ask for work again, as adding pending/agent does')
    .argument('<item>', ITEM)
    .action(async (item) => (await import('../commands/queue-control.ts')).retry(item));
  program
    .command('pause')
    .description('start no new jobs; running ones finish')
    .action(async () => (await import('../commands/queue-control.ts')).pause());
  program
    .command('resume')
    .description('start jobs again after a pause')
    .action(async () => (await import('../commands/queue-control.ts')).resume());
}
