import type { ControllerRouter } from '@nightcrew/controller/router-type';
import type { inferRouterOutputs } from '@trpc/server';

type Outputs = inferRouterOutputs<ControllerRouter>;
type Yielded<Stream> = Stream extends AsyncIterable<infer Value> ? Value : never;

export type Me = Outputs['session']['me'];
export type Pairing = Outputs['fleet']['pair'];
export type Overview = Yielded<Outputs['page']['overview']>;
export type ItemView = Yielded<Outputs['page']['item']>;
export type PreviewView = Yielded<Outputs['previews']['watch']>;
export type ItemFiles = Yielded<Outputs['page']['files']>;
export type Details = Outputs['details']['read'];
export type PullDetails = NonNullable<Details['change']>;
export type Chunk = Outputs['page']['earlierTranscript'][number];
export type Card = Overview['needs'][number];
export type Machine = Overview['workers'][number];
export type Job = Overview['jobs'][number];
export type Run = ItemView['runs'][number];
