import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openRepo } from '../../src/git/repo.ts';
import { drillTests } from '../../src/install/doctor/drill-tests.ts';
import { configWith } from '../support/evidence.ts';
import { plainRepo } from '../support/repo.ts';

const MAIN = 'int main(void) { return 0; }\n';
const LANGUAGES = [
  { file: 'tax_test.c', source: MAIN, build: 'gcc -Wall -Werror -o t', start: './t' },
  { file: 'tax_test.cpp', source: MAIN, build: 'g++ -Wall -Werror -o t', start: './t' },
  {
    file: 'TaxTest.java',
    source: 'class TaxTest {\n  public static void main(String[] args) {}\n}\n',
    build: 'javac',
    start: 'java TaxTest',
  },
];

for (const { file, source, build, start } of LANGUAGES) {
  test(`the drill makes ${file} fail when it runs, and so finds a wrapper that loses the exit code`, async () => {
    const wrapper = `require('child_process').spawnSync('${start}', { shell: true });`;
    const repo = openRepo(plainRepo({ [file]: source, 'wrap.js': wrapper, '.gitignore': '/t\n*.class\n' }).root);
    const drill = async (last: string) => {
      const config = configWith({ checks: { test: { run: `${build} ${file} && ${last}` } } });
      return (await drillTests(repo, config, true))[0];
    };
    const honest = await drill(start);
    assert.ok(honest.held && !honest.isPartial);
    assert.not((await drill('node wrap.js')).held);
  });
}

test.run();
