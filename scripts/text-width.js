// Stands in for string-width in yargs, whose start-up of Intl.Segmenter costs as much as starting Node. Help is plain English.
export default (text) => text.length;
