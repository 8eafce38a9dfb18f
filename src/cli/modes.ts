import type { Command } from './command.ts';

export const modeCommands: Command[] = [];
