import type { FastifyReply, FastifyRequest } from 'fastify';
import type { z } from 'zod';
import type { Runtime } from '../../actors/runtime.js';
import type { Supervisor } from '../../supervisors/index.js';
import type { Access, Credential } from './access.js';

export interface Exchange<Params, Query, Body> {
  params: Params;
  query: Query;
  body: Body;
  runtime: Runtime;
  root: Supervisor;
  /** Every route that is served. */
  routes: Route[];
  access: Access;
  request: FastifyRequest;
  reply: FastifyReply;
  /** A signal that aborts when the caller has gone. */
  hangUp(): AbortSignal;
}

export interface Route<Params = unknown, Query = unknown, Body = unknown> {
  method: 'GET' | 'POST' | 'DELETE';
  url: string;
  summary: string;
  /** Needs no token. */
  open?: boolean;
  /** By default the token, or the pass of a signed-in page. */
  accepts?: Credential[];
  /** The answer's media type, unless it is JSON. */
  produces?: string;
  params?: z.ZodType<Params>;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** Returns the JSON answer, or throws a `Refusal`. */
  handle(exchange: Exchange<Params, Query, Body>): unknown;
}

export const route = <Params, Query, Body>(definition: Route<Params, Query, Body>): Route =>
  definition as Route;
