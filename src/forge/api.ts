// Calls a forge's JSON API. Whatever goes wrong is "could not decide", with its cause and never with the token.
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { GatesError, tryOrUndefined } from '../lib/error.ts';
import type { Access } from './forge.ts';

const TIMEOUT_MS = 30_000;
const ATTEMPTS = 3;
const LONGEST_WAIT_SECONDS = 60;
const MAX_PAGES = 200;
const TRY_LATER = 'Nothing was decided. When the forge answers, run this again.';

export const commitId = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/));
export const time = v.pipe(
  v.string(),
  v.check((text) => !Number.isNaN(Date.parse(text))),
  v.transform((text) => new Date(text).toISOString()),
);

export class NotFoundError extends GatesError {}

export type Api = ReturnType<typeof openApi>;

/** A path is relative to `apiUrl`. `permissions` tells the user what a refused token needs. */
export function openApi({ apiUrl, token }: Access, headers: Record<string, string>, permissions: string) {
  const root = `${apiUrl.replace(/\/+$/, '')}/`;

  async function send(url: URL, body: unknown): Promise<{ response: Response; text: string }> {
    try {
      const response = await fetch(url, {
        method: body === undefined ? 'GET' : 'POST',
        headers: { accept: 'application/json', 'content-type': 'application/json', ...headers },
        body: JSON.stringify(body),
        // A redirect could take the token to another host.
        redirect: 'manual',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return { response, text: await response.text() };
    } catch (error) {
      // The error's own message may quote a header.
      const { name, cause } = error as Error & { cause?: { code?: string } };
      throw new GatesError(`${url.origin} could not be reached (${cause?.code ?? name})`, TRY_LATER);
    }
  }

  function refusal(url: URL, response: Response, text: string): GatesError {
    const said = String(tryOrUndefined(() => JSON.parse(text).message) ?? response.statusText);
    const reason = (token ? said.replaceAll(token, '***') : said).slice(0, 200);
    const message = `${url.origin} answered ${response.status} for ${url.pathname}: ${reason}`;
    if (isRateLimited(response)) return new GatesError(`The rate limit is used up: ${message}`, TRY_LATER);
    if (response.status >= 500) return new GatesError(message, TRY_LATER);
    const fix = `Check the address, and that the token has ${permissions}.`;
    return response.status === 404 ? new NotFoundError(message, fix) : new GatesError(message, fix);
  }

  async function call<Schema extends v.GenericSchema>(path: string, schema: Schema, body?: unknown) {
    const url = new URL(path, root);
    for (let attempt = 1; ; attempt++) {
      const { response, text } = await send(url, body);
      if (response.ok) return { value: parseAnswer(url, schema, text), headers: response.headers };
      const seconds = secondsToWait(response, attempt);
      if (attempt === ATTEMPTS || seconds > LONGEST_WAIT_SECONDS) throw refusal(url, response, text);
      await sleep(seconds * 1000);
    }
  }

  return {
    get: async <Schema extends v.GenericSchema>(path: string, schema: Schema) => (await call(path, schema)).value,
    post: async <Schema extends v.GenericSchema>(path: string, body: unknown, schema: Schema) =>
      (await call(path, schema, body)).value,

    /** Every item of a list. `path` has a query. Pages are counted here, so no link in an answer gets the token. */
    async list<Schema extends v.GenericSchema>(path: string, item: Schema, hasMore: HasMore = linksToNextPage) {
      const items: v.InferOutput<Schema>[] = [];
      for (let page = 1; page <= MAX_PAGES; page++) {
        const { value, headers } = await call(`${path}&page=${page}`, v.nullable(v.array(item), []));
        items.push(...value);
        if (!hasMore({ headers, page, size: value.length })) return items;
      }
      throw new GatesError(`${path} has over ${MAX_PAGES} pages`, 'Open a new pull request for this branch.');
    },
  };
}

type HasMore = (answer: { headers: Headers; page: number; size: number }) => boolean;

const linksToNextPage: HasMore = ({ headers }) =>
  Boolean(headers.get('x-next-page') || headers.get('link')?.includes('rel="next"'));

function isRateLimited({ status, headers }: Response): boolean {
  return status === 429 || headers.has('retry-after') || headers.get('x-ratelimit-remaining') === '0';
}

/** Infinite where asking again soon would not help. */
function secondsToWait({ status, headers }: Response, attempt: number): number {
  const asked = Number(headers.get('retry-after') ?? Number.NaN);
  if (asked >= 0) return asked;
  return status >= 500 ? attempt : Number.POSITIVE_INFINITY;
}

function parseAnswer<Schema extends v.GenericSchema>(url: URL, schema: Schema, text: string): v.InferOutput<Schema> {
  const json: unknown = tryOrUndefined(() => JSON.parse(text));
  const result = v.safeParse(schema, json);
  if (result.success) return result.output;
  const field = v.getDotPath(result.issues[0]);
  throw new GatesError(
    `${url.origin} gave an answer for ${url.pathname} that cannot be read${field ? `, at ${field}` : ''}`,
    "Check that this is the address of the forge's API.",
  );
}

/** Makes git send a token to one server, with no trace in a command line or a file. */
export function gitEnvFor(serverUrl: string, token: string | undefined): NodeJS.ProcessEnv {
  if (!token) return {};
  const key = `http.${new URL(serverUrl).origin}/.extraHeader`;
  const first = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  return {
    GIT_CONFIG_COUNT: String(first + 2),
    // An empty value drops the header that a checkout may have left: a server refuses two.
    [`GIT_CONFIG_KEY_${first}`]: key,
    [`GIT_CONFIG_VALUE_${first}`]: '',
    [`GIT_CONFIG_KEY_${first + 1}`]: key,
    [`GIT_CONFIG_VALUE_${first + 1}`]: `Authorization: Basic ${btoa(`x-access-token:${token}`)}`,
  };
}
