import type { Command } from './command.ts';

export const adrCommands: Command[] = [];
