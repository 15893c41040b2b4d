// The built-in ontology's attributes, in the order and the words in which they are shown.
import { capital } from "../format.js";

const themes = {
  "Who you are": "name nickname pronouns age birthday origin identity language contact",
  "People and pets": "relationship family household pet loss",
  Home: "home address dwelling tenure",
  "Work and study": "occupation employer work workplace shift commute project school education major skill",
  "Health and food": "allergy health medication diet regimen restriction",
  "Tastes and habits": "favourite like dislike preference hobby habit",
  "Your things": "car phone computer system tool possession",
  "How to answer you": "instruction",
};

const titles = [...Object.keys(themes), "Everything else"];
const members = Object.values(themes).map((names) => names.split(" "));

const names = new Map(
  Object.entries({
    "": "No attribute",
    home: "Lives in",
    origin: "Comes from",
    dwelling: "Kind of home",
    tenure: "Owns or rents",
    shift: "Working hours",
    major: "Field of study",
    regimen: "Eating plan",
    like: "Likes",
    dislike: "Dislikes",
    system: "Operating system",
    history: "The past",
  }),
);

/** @param {string} attribute */
export const attributeName = (attribute) => names.get(attribute) ?? capital(attribute);

/**
 * Sorts attributes into their themes, and leaves out the themes that get none.
 * @template {{name: string}} T
 * @param {T[]} attributes
 */
export const byTheme = (attributes) =>
  titles
    .map((title, i) => ({
      title,
      attributes: members[i]
        ? members[i].flatMap((name) => attributes.filter((a) => a.name === name))
        : attributes.filter((a) => !members.flat().includes(a.name)),
    }))
    .filter((theme) => theme.attributes.length > 0);
