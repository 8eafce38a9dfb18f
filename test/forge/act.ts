// Runs a generated workflow under act, on this machine. The four actions that it uses come from no registry, so these stand in.
import { dump } from 'js-yaml';
import { TestRepo } from '../support/repo.ts';
import { tempFolder } from '../support/sandbox.ts';

function action(inputs: string[], run: string, outputs = {}) {
  const expression = (text: string) => `\${{ ${text} }}`;
  const env = Object.fromEntries(
    inputs.map((name) => [`IN_${name.replaceAll('-', '_')}`, expression(`inputs.${name}`)]),
  );
  return dump({
    name: 'stand-in',
    inputs: Object.fromEntries(inputs.map((name) => [name, { required: false }])),
    outputs: Object.fromEntries(
      Object.keys(outputs).map((name) => [name, { value: expression(`steps.it.outputs.${name}`) }]),
    ),
    runs: { using: 'composite', steps: [{ id: 'it', shell: 'bash', env, run }] },
  });
}

const CHECKOUT = `git init -q . && git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
git fetch -q --no-tags origin '+refs/heads/*:refs/remotes/origin/*' $IN_ref
git checkout -q --detach "\${IN_ref:-origin/main}"`;

const RESTORE = 'if cp "$CACHE/$IN_key" "$IN_path" 2>/dev/null; then echo cache-hit=true >>"$GITHUB_OUTPUT"; fi';

const standIns = new TestRepo(tempFolder('actions'));
standIns.write({
  'checkout/action.yml': action(['ref', 'fetch-depth', 'persist-credentials'], CHECKOUT),
  'setup-node/action.yml': action(['node-version', 'package-manager-cache'], 'true'),
  'cache/restore/action.yml': action(['path', 'key'], RESTORE, { 'cache-hit': true }),
  'cache/save/action.yml': action(['path', 'key'], '[ ! -f "$IN_path" ] || cp "$IN_path" "$CACHE/$IN_key"'),
});
const cache = tempFolder('cache');

interface Run {
  /** A clone that has the workflow. */
  repo: TestRepo;
  workflow: string;
  event: string;
  payload: object;
  server: string;
  repository: string;
  token: string;
  /** Above 1 for "Re-run". */
  attempt?: number;
}

export function act({ repo, workflow, event, payload, server, repository, token, attempt = 1 }: Run) {
  const scratch = new TestRepo(tempFolder('act'));
  scratch.write({ 'event.json': JSON.stringify(payload) });
  const env = {
    GITHUB_SERVER_URL: server,
    GITHUB_API_URL: `${server}/api/v1`,
    GITHUB_REPOSITORY: repository,
    GITHUB_RUN_ATTEMPT: attempt,
    CACHE: cache,
  };
  const args = [
    ...[event, '--workflows', `.github/workflows/${workflow}`, '--eventpath', scratch.path('event.json')],
    ...['--platform', 'ubuntu-latest=-self-hosted', '--container-daemon-socket', '-', '--action-offline-mode'],
    // By default, act's two servers listen on the machine's outward address.
    ...['--no-cache-server', '--cache-server-addr', '127.0.0.1', '--artifact-server-addr', '127.0.0.1'],
    ...['--action-cache-path', scratch.path('work'), '--secret', `GITHUB_TOKEN=${token}`, '--no-skip-checkout'],
    // Without this, act would hide a token that a job prints.
    '--insecure-secrets',
    ...['checkout@v7', 'setup-node@v7', 'cache@v6'].flatMap((name) => [
      '--local-repository',
      `actions/${name}=${standIns.path(name.split('@')[0])}`,
    ]),
    ...Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
  ];
  return repo.run('act', args, { env: { ACT_DISABLE_VERSION_CHECK: '1' } });
}
