#!/usr/bin/env node
// `npx install-gates`: the same as `gates install`.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';

if (!existsSync(new URL('../dist', import.meta.url))) {
  console.error(`✖ This copy of install-gates is not built; npm skips the build when ignore-scripts is set

  Clone install-gates, then run this in your repository: node PATH/TO/THAT/CLONE/scripts/install.js`);
  process.exit(2);
}

const { main } = createRequire(import.meta.url)('../dist/hooks/bundle.cjs').loadBundle('cli/main');

const args = process.argv.slice(2);

await main(args[0] === 'install' ? args : ['install', ...args]);
