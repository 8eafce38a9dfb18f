// The modes that git gives to the entries of a tree.

export const LINK_MODE = '120000';
export const SUBMODULE_MODE = '160000';

/** Whether a git mode is that of a regular file, rather than a link or a submodule. */
export const isPlainFile = (mode: string): boolean => mode.startsWith('100');
