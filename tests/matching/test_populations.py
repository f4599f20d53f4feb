"""Resolving a name whose locality makes it another species."""

from species_mcp.library import open_catalogue


def test_a_population_of_another_species_is_not_matched_to_the_species_in_its_name():
    names, fish = ["Xenotoca eiseni San Marcos", "Xenotoca eiseni Compostela"], {"species_type": "Fish"}
    matched = []
    with open_catalogue("club.db") as catalogue:
        for epithet in ("eiseni", "doadrioi"):
            catalogue.species.create(
                canonical_genus="Xenotoca", canonical_species_name=epithet, program_class="Livebearers", **fish
            )
            matched.append([each.get("canonical_name") for each in catalogue.names.resolve(names=names)["results"]])
    assert matched == [[None, "Xenotoca eiseni"], ["Xenotoca doadrioi", "Xenotoca eiseni"]]
