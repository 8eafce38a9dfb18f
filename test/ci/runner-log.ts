/** The workflow commands that GitHub's runner would obey in a log: `::name` at the start of a line, or `##[name` anywhere. */
export function obeyedCommands(log: string) {
  const obeyed: string[] = [];
  let token: string | undefined;
  for (const line of log.split(/[\r\n]/)) {
    const [, name, data] = /^\s*::([\w-]+).*?::(.*)/.exec(line) ?? /##\[([\w-]+)/.exec(line) ?? [];
    if (token) token = name === token ? undefined : token;
    else if (name === 'stop-commands') token = data;
    else if (name) obeyed.push(name);
  }
  return obeyed;
}
