// A forge's API on loopback, as GitHub and GitLab document theirs: a token in a header, and lists in pages.
// It answers from FOLDER/routes.json, which a test rewrites, and logs each POST to FOLDER/posts.
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

const [folder, token] = process.argv.slice(2);
const PAGE_SIZE = 2;
const refused = new Set();

async function answer(request) {
  const url = new URL(request.url, 'http://127.0.0.1');
  const isGitlab = url.pathname.startsWith('/api/v4/');
  const given = isGitlab ? request.headers['job-token'] : request.headers.authorization?.replace('Bearer ', '');
  if (given !== token) return { status: 401, body: { message: `Bad credentials: ${given}` } };
  if (request.method === 'POST') appendFileSync(join(folder, 'posts'), `${await text(request)}\n`);

  const route = JSON.parse(readFileSync(join(folder, 'routes.json'), 'utf8'))[url.pathname];
  if (route === undefined) return { status: 404, body: { message: 'Not Found' } };
  if (route.refusal && !(route.afterwards && refused.has(url.pathname))) {
    refused.add(url.pathname);
    return route.refusal;
  }
  if (!Array.isArray(route)) return { body: route.afterwards ?? route };

  const page = Number(url.searchParams.get('page') ?? 1);
  const next = isGitlab ? { 'x-next-page': page + 1 } : { link: `<${url.pathname}?page=${page + 1}>; rel="next"` };
  const body = route.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  return { body, headers: page * PAGE_SIZE < route.length ? next : {} };
}

const server = createServer(async (request, response) => {
  const { status = 200, headers, body } = await answer(request);
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
});
server.listen(0, '127.0.0.1', () => process.stdout.write(`http://127.0.0.1:${server.address().port}`));
process.stdin.resume().on('end', () => process.exit());
