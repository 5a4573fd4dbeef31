import { z } from 'zod';
import { minutes, seconds, text, word } from './values.ts';

const wakeSchema = z.strictObject({
  mac: z
    .string()
    .regex(/^[\da-fA-F]{2}([:-][\da-fA-F]{2}){5}$/, 'must be a MAC address, such as "3c:7c:3f:1e:a2:09"')
    .describe("The address of the worker's network card."),
  address: z.ipv4().default('255.255.255.255').describe("Where to send the packet: the network's broadcast address."),
  port: z.int().min(1).max(65_535).default(9).describe('The UDP port to send it to.'),
});

const dollars = z.number().positive().optional();

export const fleetSchema = z.strictObject({
  leaseSeconds: seconds.default(30).describe('How long a silent worker keeps a job before another may take it.'),
  checkpointSeconds: seconds.default(30).describe("How often a job's files and conversation go to the controller."),
  wake: z.record(text, wakeSchema).default({}).describe('Workers to wake by Wake-on-LAN when work waits, by name.'),
});

export const jobsSchema = z.strictObject({
  timeoutMinutes: minutes.default(120).describe('The longest one attempt, or one preview, may run.'),
  previewIdleMinutes: minutes.default(15).describe('A preview that nobody has used for this long is stopped.'),
  silenceMinutes: minutes.default(15).describe('An agent that prints nothing for this long is stopped.'),
  attempts: z.int().min(1).default(3).describe('How many times a failing job is tried.'),
  retrySeconds: seconds.default(2).describe('The pause before the second attempt. It grows fourfold with each one.'),
  checkRounds: z.int().min(0).default(2).describe('How many times a failed `check` is given back to the agent.'),
  handOvers: z.int().min(1).default(10).describe('How many lost workers and outages one job may outlive.'),
  perRequest: z.int().min(1).default(40).describe('How many jobs an item may start before a person must act again.'),
  maxItemUsd: dollars.describe('What an item may cost, in US dollars, before a person must ask again.'),
  maxDailyUsd: dollars.describe('No job starts while the last 24 hours have cost this many US dollars.'),
});

/** A repository's settings for where its jobs run. */
export const placementSettings = {
  fallbackAgents: z.array(text).default([]).describe('Agents to use, in order, while `agent` is at its usage limit.'),
  requiredTags: z.array(word).default([]).describe('Only a worker with all of these tags gets its jobs.'),
  maxRunning: z.int().min(1).optional().describe('How many of its jobs may run at once, across the fleet.'),
};
