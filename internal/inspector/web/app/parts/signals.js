// Plain words for what recall weighs. docs/recall.md has the exact meanings; a test keeps the names in step.

/** The families that a score's parts are coloured by, each with its signals. */
export const families = [
  {
    name: "Meaning",
    signals: {
      meaning: "The whole of it is close in meaning",
      passage: "Its best passage matches",
      specific: "That passage has rare words",
      reranker: "The reranker's opinion",
    },
  },
  {
    name: "Words",
    signals: {
      terms: "It has the question's words",
      "first mention": "It is the first to mention them",
      "kind of answer": "It has the time or number asked for",
    },
  },
  {
    name: "Context",
    signals: {
      conversation: "Its conversation is on the subject",
      "question before": "It answers a similar question",
      episode: "Its episode is on the subject",
      "best of episode": "It is the best in its episode",
      "opens episode": "It opens its episode",
    },
  },
  {
    name: "Speaker",
    signals: {
      "by the user": "You said it",
      "by the assistant": "The assistant said it, as was asked",
      speaker: "The question names its speaker",
    },
  },
  {
    name: "About you",
    signals: {
      "about self": "You speak of yourself",
      statement: "It states something",
      stance: "It has a liking or a habit",
      "stance for advice": "A liking, where advice is wanted",
      fact: "It states a fact",
      "fact for advice": "A fact, where advice is wanted",
      instruction: "It is a standing instruction",
    },
  },
  {
    name: "Dates",
    signals: { "said then": "It was said on the dates asked for", "tells of then": "It mentions those dates" },
  },
  {
    name: "Other",
    signals: { hearsay: "It is only a question, or an echo", substance: "It has substance" },
  },
];

/** What the gate weighs. */
export const evidence = new Map(
  Object.entries({
    prior: "Most messages need no memory",
    relevance: "The best memory's relevance",
    cosine: "The closest meaning",
    terms: "Shared words",
    statement: "A statement of yours matches",
    stance: "A liking or a habit matches",
    speaker: "It names a speaker",
    "about the user": "It is about you",
    "advice for the user": "It asks for advice",
    summary: "It asks for a summary",
    "memory size": "A larger memory has more chance matches",
  }),
);

/**
 * A score's parts, by family. A signal that is not known here joins the last.
 * @param {Record<string, number>} parts
 */
export const sorted = (parts) =>
  Object.entries(parts)
    .filter(([, value]) => value !== 0)
    .map(([name, value]) => {
      const home = families.find((family) => name in family.signals) ?? families[families.length - 1];
      return {
        name,
        value,
        family: families.indexOf(home),
        says: new Map(Object.entries(home.signals)).get(name) ?? name,
      };
    })
    .sort((a, b) => a.family - b.family || b.value - a.value);
