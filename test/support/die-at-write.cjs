// Preloaded into a command. Before each rename or removal below DIE_IN it counts, and at DIE_AT it sends itself DIE_BY.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const { DIE_IN, DIE_AT, DIE_BY } = process.env;
let writes = 0;

for (const name of ['renameSync', 'rmSync']) {
  const real = fs[name];
  fs[name] = (path, ...rest) => {
    const changesSomething = path.startsWith(DIE_IN) && fs.existsSync(path);
    if (changesSomething && ++writes === Number(DIE_AT)) process.kill(process.pid, DIE_BY);
    return real(path, ...rest);
  };
}
syncBuiltinESMExports();
