// The names of definitions, and which definitions a name in a plan stands for.

/** The name of a file's code outside every definition. No language allows it as an identifier. */
export const TOP_LEVEL = 'top-level';

/** A bare name fits a method in any class, and a class covers its members. */
export const covers = (planned: string, definition: string): boolean => `.${definition}.`.includes(`.${planned}.`);

/** Whether the name is that of the definition itself, with all, some or none of the classes around it. */
export const isNameOf = (name: string, definition: string): boolean => `.${definition}`.endsWith(`.${name}`);

/** The class around a definition, if there is one. */
export function ownerOf(definition: string): string | undefined {
  const dot = definition.lastIndexOf('.');
  return dot < 0 ? undefined : definition.slice(0, dot);
}

export const bareName = (definition: string): string => definition.slice(definition.lastIndexOf('.') + 1);
