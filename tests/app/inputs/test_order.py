"""Structures in any atom order, their molecules in any place, and a guess at the TS."""

import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.build import molecule
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem import AllChem

import saddlepath
from saddlepath.inputs.endpoints import make_reaction
from saddlepath.inputs.options import ReadOptions
from saddlepath.inputs.smiles import read_smiles
from saddlepath.inputs.structure import from_atoms
from saddlepath_core.errors import InputError
from saddlepath_core.geometry.alignment import align
from saddlepath_core.geometry.bonds import bond_list, bond_matrix, distances, molecules
from saddlepath_core.reaction import Fragment
from saddlepath_core.testing.samples import moved


def react(*sides, one_file=False, guess=None, **options):
    sides = [side if isinstance(side, list) else [side] for side in sides]
    sides = [[from_atoms(atoms, name) for atoms in s] for s, name in zip(sides, "rp", strict=True)]
    guess = guess and from_atoms(guess, "ts.xyz")
    options = ReadOptions(max_atoms=300, guess=guess, **options)
    return make_reaction("test", *sides, options, one_file=one_file)


def made(reaction):
    return bond_list(reaction.bonds[1] & ~reaction.bonds[0])


@pytest.fixture(scope="module")
def claisen(examples):
    return ase.io.read(examples / "reactant.xyz"), ase.io.read(examples / "product.xyz")


def swapped(atoms, *pairs):
    order = np.arange(len(atoms))
    for i, j in pairs:
        order[[i, j]] = order[[j, i]]
    return atoms[order]


@given(order=st.permutations(range(14)))
def test_a_shuffled_product_is_put_back(claisen, order):
    reactant, product = claisen
    product = Atoms(product.numbers, moved(product.positions) + 50)
    reaction = react(reactant, product[order], mapping="auto")
    np.testing.assert_array_equal(reaction.product, product.positions)
    told = [int(word) - 1 for word in reaction.notes[0].split()[-14:]]
    assert np.array(order)[told].tolist() == list(range(14))
    assert any(other[3] == 5 for other in reaction.other_mappings)  # the [1,3] shift


def test_a_matching_order_is_kept_without_a_word(claisen):
    reaction = react(*claisen, charge=0, multiplicity=1)
    assert (made(reaction), reaction.notes, reaction.other_mappings) == (((0, 5),), (), ())


def test_hydrogens_that_are_crossed_at_the_reaction_centre_are_tried_uncrossed_too(claisen):
    reaction = react(claisen[0], swapped(claisen[1], (6, 7)))
    (other,) = reaction.other_mappings
    np.testing.assert_array_equal(reaction.product[other], claisen[1].positions)


def test_the_doubtful_case(claisen):
    reactant, product = claisen[0], swapped(claisen[1], (1, 4))
    with pytest.raises(
        InputError, match=r"makes .*But .*breaks O3-C4.*--mapping keep.*--mapping auto"
    ):
        react(reactant, product)
    for kept in (react(reactant, product, mapping="keep"), react(reactant, product, one_file=True)):
        np.testing.assert_array_equal(kept.product, product.positions)
    assert made(react(reactant, product, mapping="auto")) == ((0, 5),)
    with pytest.raises(InputError, match=r"different orders.*drop --mapping keep"):
        react(reactant, product[::-1], mapping="keep")


def sn2(side):
    ring = [[1.03 * np.cos(t), 1.03 * np.sin(t), 0.33 * side] for t in np.radians([0, 120, 240])]
    return Atoms("CH3Cl2", [[0, 0, 0], *ring, [0, 0, -2.4 + 0.6 * side], [0, 0, 2.4 + 0.6 * side]])


def test_an_identity_reaction_needs_its_order_to_be_meant():
    for meant in ({"one_file": True}, {"mapping": "keep"}):
        assert made(react(sn2(1), sn2(-1), charge=-1, **meant)) == ((0, 5),)
    with pytest.raises(InputError, match="renumbered, it changes no bond"):
        react(sn2(1), sn2(-1), charge=-1)
    with pytest.raises(InputError, match="the same structure"):
        react(sn2(1), sn2(-1)[::-1], charge=-1)


def test_a_substitution_between_loose_molecules_is_tried_with_and_without_inversion():
    before, after = sn2(1), sn2(-1)
    before.numbers[4] = after.numbers[4] = 35
    anions = [Atoms(symbol, info={"charge": -1}) for symbol in ("Cl", "Br")]
    reaction = react([anions[0], before[:5]], [after[[0, 1, 2, 3, 5]], anions[1]])
    (other,) = reaction.other_mappings
    assert np.linalg.det(np.eye(6)[other]) == -1
    assert reaction.system.charge == -1
    assert reaction.fragments == ((Fragment((0,), -1),), (Fragment((5,), -1),))


def test_two_methyls_that_are_numbered_across_each_other_swap():
    isobutanal = Chem.AddHs(Chem.MolFromSmiles("CC(C)C=O"))
    AllChem.EmbedMolecule(isobutanal, randomSeed=1)
    numbers = [atom.GetAtomicNum() for atom in isobutanal.GetAtoms()]
    reactant = Atoms(numbers, isobutanal.GetConformer().GetPositions())
    product = reactant.copy()
    product.rotate_dihedral(0, 1, 3, 4, 40, indices=[4, 12])
    reaction = react(reactant, swapped(product, (0, 2), (5, 9), (6, 10), (7, 11)))
    np.testing.assert_array_equal(reaction.product, product.positions)
    assert "numbered across" in reaction.notes[0]


@pytest.mark.parametrize("in_one_frame", [False, True])
def test_molecules_that_overlap_are_set_apart(in_one_frame):
    ethene, water = molecule("C2H4"), molecule("H2O")
    water.translate([0.3, 0, 0])
    reaction = react(ethene + water if in_one_frame else [ethene, water], molecule("CH3CH2OH"))
    assert [len(atoms) for atoms in molecules(reaction.bonds[0])] == [6, 3]
    np.testing.assert_allclose(distances(reaction.reactant[:6]), ethene.get_all_distances())
    assert len(made(reaction)) == 2


def test_a_molecule_without_a_charge_takes_the_rest_of_the_total():
    halide = Atoms(sn2(1)[:5], info={"charge": 0, "multiplicity": 1})
    system = react([halide, Atoms("Cl")], sn2(-1), charge=-1, mapping="keep").system
    assert (system.charge, system.multiplicity) == (-1, 1)


@pytest.fixture(scope="module")
def halfway(claisen):
    return saddlepath.predict_path(*claisen, images=3, path="geodesic")[1]


@given(order=st.permutations(range(14)))
def test_a_guess_in_any_order(claisen, halfway, order):
    reaction = react(*claisen, guess=halfway[order])
    np.testing.assert_allclose(
        align(reaction.guess, halfway.positions), halfway.positions, atol=1e-6
    )


def test_a_guess_chooses_among_ties_from_smiles(halfway):
    options = ReadOptions(max_atoms=300, guess=from_atoms(halfway[::-1], "ts.xyz"))
    reaction = read_smiles("C=CCOC=C>>C=CCCC=O", None, options)
    assert not reaction.other_mappings
    lengths = distances(reaction.guess)
    assert max(lengths[0, 5], lengths[2, 3]) < lengths[2, 5]
    hydrogens = bond_matrix(reaction.system.numbers, reaction.guess)[:6, 6:]
    assert hydrogens.argmax(axis=0).tolist() == [0, 0, 1, 2, 2, 4, 5, 5]


def test_a_guess_of_something_else(claisen, halfway):
    with pytest.raises(InputError, match=r"but the guess ts\.xyz is C5H7O"):
        react(*claisen, guess=halfway[:-1])
    broken = halfway.copy()
    broken.positions[[1]] += 9
    assert "used as it is" in react(*claisen, guess=broken).notes[0]
    with pytest.raises(InputError, match="no order gives it the bonds"):
        react(*claisen, guess=broken[::-1])
    with pytest.raises(InputError, match="Bohr"):
        react(*claisen, guess=Atoms(halfway.numbers, halfway.positions * 1.89))
