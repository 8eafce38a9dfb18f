// A registry of install-gates alone, on a free local port, which it prints. It serves the VERSION.tgz files of a folder.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';

const folder = process.argv[2];
const tarballOf = (version) => readFileSync(join(folder, `${version}.tgz`));

function describe(version, host) {
  const integrity = `sha512-${createHash('sha512').update(tarballOf(version)).digest('base64')}`;
  const tarball = `http://${host}/install-gates/-/install-gates-${version}.tgz`;
  return { name: 'install-gates', version, bin: { gates: 'bin/gates.js' }, dist: { tarball, integrity } };
}

const server = createServer(({ url, headers }, response) => {
  const wanted = /install-gates-(.+)\.tgz$/.exec(url)?.[1];
  if (wanted) return response.end(tarballOf(wanted));
  if (url !== '/install-gates') return response.writeHead(404).end('{}');
  const versions = readdirSync(folder).map((file) => basename(file, '.tgz'));
  const byVersion = (valueFor) => Object.fromEntries(versions.map((version) => [version, valueFor(version)]));
  const listing = {
    name: 'install-gates',
    'dist-tags': { latest: versions.at(-1) },
    versions: byVersion((version) => describe(version, headers.host)),
    time: byVersion(() => '2020-01-01T00:00:00.000Z'),
  };
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(listing));
});
server.listen(0, '127.0.0.1', () => process.stdout.write(`http://127.0.0.1:${server.address().port}/`));
process.stdin.on('end', () => process.exit()).resume();
