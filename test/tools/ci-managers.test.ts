import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageVersion } from '../../src/lib/package.ts';
import { onGithub, onGitlab } from '../ci/forges.ts';
import { adopting, lenientPackage } from '../ci/hosted.ts';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { json, packedTarball } from '../support/install.ts';
import { reachRegistry, useTools } from '../support/registry.ts';
import { TestRepo } from '../support/repo.ts';
import { projectRoot, tempFolder } from '../support/sandbox.ts';

reachRegistry();
// Each project's own .npmrc names the registry below, whose listing changes during a test.
for (const name of Object.keys(process.env))
  if (/^npm_config_(registry|prefer_offline)$/i.test(name)) delete process.env[name];

const VERSION = packageVersion();
const NEXT_PATCH = VERSION.replace(/\d+$/, (patch) => String(Number(patch) + 1));

const plainPath = process.env.PATH;

async function withRegistry(job: (url: string, shelf: TestRepo) => void) {
  const shelf = new TestRepo(tempFolder('registry'));
  shelf.run('cp', [packedTarball(), `${VERSION}.tgz`]);
  const server = spawn(process.execPath, [join(projectRoot, 'test/ci/package-registry.js'), shelf.root]);
  try {
    job(String(await once(server.stdout, 'data')), shelf);
  } finally {
    server.stdin.end();
  }
}

const berryFiles = (url: string) => ({
  'yarn.lock': '',
  '.yarnrc.yml': `npmRegistryServer: "${url}"\nunsafeHttpWhitelist: [127.0.0.1]\n`,
});

const PROJECTS = [
  { name: 'npm', protocol: 'file' },
  { name: 'npm in a subfolder', protocol: 'file', folder: 'web/' },
  { name: 'pnpm', tool: 'pnpm@10', files: () => ({ 'pnpm-workspace.yaml': 'packages: []\n' }) },
  { name: 'pnpm at a declared version', tool: 'pnpm@10.18.0', manifest: { packageManager: 'pnpm@10.18.0' } },
  { name: 'yarn 1', tool: 'yarn@1', files: () => ({ 'yarn.lock': '' }) },
  { name: 'yarn 4', tool: '@yarnpkg/cli-dist@4', protocol: 'portal', files: berryFiles },
  {
    name: 'bun',
    tool: 'bun@1',
    protocol: 'file',
    files: () => ({ 'bun.lock': '{ "lockfileVersion": 1, "workspaces": { "": {} }, "packages": {} }' }),
  },
];

for (const { name, tool, protocol = 'link', folder = '', manifest, files } of PROJECTS) {
  test(`${name}: the checks get their dependencies, and the verifier is the version that the target locked`, () =>
    withRegistry((url, shelf) => {
      if (tool) useTools(tool);
      const project = {
        name: 'shop',
        scripts: { test: 'node -r sums -e 0' },
        dependencies: { sums: `${protocol}:./sums` },
      };
      const { repo, request, merge } = adopting(
        {
          [`${folder}package.json`]: json({ ...project, ...manifest }),
          [`${folder}sums/package.json`]: json({ name: 'sums', version: '1.0.0' }),
          [`${folder}sums/index.js`]: '',
          [`${folder}.npmrc`]: `registry=${url}\n`,
          '.gitignore': 'node_modules\n.yarn\n.pnp.*\n',
          ...files?.(url),
        },
        ['--from', `^${VERSION}`],
      );
      process.env.PATH = plainPath;
      merge('work');
      shelf.write({ [`${NEXT_PATCH}.tgz`]: lenientPackage(NEXT_PATCH) });
      repo.commit({ 'src/tax.ts': 'rounded\n' }, 'Round', '--no-verify');
      assertBlocked(onGithub(request()), 'scope/no-plan');
      repo.approve('- modify: src/tax.ts');
      for (const job of [onGithub, onGitlab]) {
        const result = job(request());
        assertPassed(result, 'APPROVE');
        assert.match(result.summary, /\| passed in /);
      }
    }));
}

test("a package that differs from the target's checksum is not run", () =>
  withRegistry((url, shelf) => {
    const files = { 'package.json': '{}', '.npmrc': `registry=${url}\n` };
    const { request, merge } = adopting(files, ['--from', VERSION, '--test', 'true']);
    merge('work');
    shelf.write({ [`${VERSION}.tgz`]: lenientPackage(VERSION) });
    const { npm_config_cache: cache } = process.env;
    process.env.npm_config_cache = tempFolder('cache');
    const result = onGithub(request());
    process.env.npm_config_cache = cache;
    assertBlocked(result, 'EINTEGRITY');
  }));

test("with no package.json, the verifier is the version in the target's launcher", () =>
  withRegistry((url, shelf) => {
    const { repo, request, merge } = adopting({ '.npmrc': `registry=${url}\n` }, ['--from', VERSION, '--test', 'true']);
    merge('work');
    shelf.write({ [`${NEXT_PATCH}.tgz`]: lenientPackage(NEXT_PATCH) });
    repo.commit({ '.husky/gates': repo.read('.husky/gates').replace(VERSION, NEXT_PATCH) }, 'Upgrade', '--no-verify');
    assertBlocked(onGitlab(request()), 'scope/protected');
  }));

test.run();
