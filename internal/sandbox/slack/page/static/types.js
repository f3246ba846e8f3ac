// @ts-check
// The JSON that the Go side sends and takes.

/**
 * @typedef {object} Span
 * @property {"user"|"group"|"channel"|"broadcast"|"link"|"date"} [kind]
 * @property {string} text
 * @property {string} [target]
 * @property {string} [format]
 * @property {boolean} [bold]
 * @property {boolean} [italic]
 * @property {boolean} [strike]
 * @property {boolean} [code]
 * @property {boolean} [pre]
 * @property {boolean} [quote]
 */

/** @typedef {{label: string, value: string, description?: string, group?: string}} Option */
/** @typedef {{text?: string, options?: Option[]}} Value */
/** @typedef {{title: string, text: Span[], confirm: string, deny: string}} Confirm */

/**
 * @typedef {object} Control
 * @property {string} type
 * @property {string} actionId
 * @property {string} [label]
 * @property {string} [accessibilityLabel]
 * @property {string} [url]
 * @property {string} [style]
 * @property {string[]} [visibleTo]
 * @property {Confirm} [confirm]
 * @property {string} [placeholder]
 * @property {Option[]} [options]
 * @property {Value} initial
 * @property {boolean} [focus]
 * @property {boolean} [multiline]
 * @property {number} minQueryLength
 */

/**
 * @typedef {object} Block
 * @property {string} type
 * @property {string} id
 * @property {Span[][]} [texts]
 * @property {Span[][]} [fields]
 * @property {Control[]} [elements]
 * @property {string} [label]
 * @property {string} [hint]
 * @property {boolean} [optional]
 */

/**
 * @typedef {object} Message
 * @property {string} ts
 * @property {string} threadTs
 * @property {number} version
 * @property {string} author
 * @property {boolean} fromApp
 * @property {boolean} ephemeral
 * @property {Span[]} [body]
 * @property {Block[]} [blocks]
 */

/**
 * @typedef {object} Modal
 * @property {string} id
 * @property {string} hash
 * @property {string} title
 * @property {string} [submit]
 * @property {string} [close]
 * @property {Block[]} blocks
 * @property {Record<string, Value>} values
 * @property {Record<string, string>|null} errors
 */

/**
 * @typedef {object} State
 * @property {string} user
 * @property {string} channel
 * @property {boolean} connected
 * @property {{id: string, name: string}[]} people
 * @property {{id: string, name: string, hasBot: boolean, shared: boolean}[]} channels
 * @property {Message[]} messages
 * @property {Modal|null} modal
 * @property {string[]} suggestions
 * @property {string[]} scenarios
 */

/**
 * @typedef {object} Action
 * @property {"say"|"fill"|"enter"|"submit"|"close"|"scenario"|"shortcut"|"click"|"suggest"|"choose"} kind
 * @property {string} [thread]
 * @property {string} [ts]
 * @property {number} [version]
 * @property {string} [blockId]
 * @property {string} [actionId]
 * @property {string} [text]
 * @property {string} [query]
 */

/** @typedef {{error?: string, options?: Option[], next?: string}} Outcome */
/** @typedef {(action: Action) => Promise<Outcome>} Act */

/**
 * The message or modal that a control is in.
 * @typedef {{user: string, act: Act, values?: Record<string, Value>}} Surface
 */

export {};
