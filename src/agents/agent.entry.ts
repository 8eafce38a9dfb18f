import { runHook } from './hook.ts';

const [event = '', vendor = ''] = process.argv.slice(2);
runHook(event, vendor).then((exitCode) => {
  process.exitCode = exitCode;
});
