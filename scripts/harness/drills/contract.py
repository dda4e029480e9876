"""Schemathesis's valid and invalid requests for every operation, checked against the OpenAPI document."""

import random
from collections import Counter
from contextlib import suppress
from itertools import count
from unittest import SkipTest

import hypothesis
import schemathesis
from schemathesis import GenerationMode, checks
from schemathesis.core.failures import FailureGroup

from scripts.harness.api_client import Collection, ok
from scripts.harness.servers import ADMIN_KEY
from scripts.harness.synthetic import face, populate

_CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)
# Random ids and random bytes would end nearly every case at a 404 or a 415.
_REAL_SHARE = 0.7


class Contract:
    def __init__(self, service, seed=0):
        self.statuses = Counter()
        self.failures = {}
        self._service = service
        self._random = random.Random(seed)
        self._people = count()
        self._schema = schemathesis.openapi.from_dict(ok(service.http.get("/openapi.json")))
        self.operations = [result.ok() for result in self._schema.get_all_operations()]
        checks.load_all_checks()
        self._checks = checks.CHECKS.get_by_names(_CHECKS)

    @property
    def cases(self):
        return self.statuses.total()

    def run(self, examples):
        """Up to `examples` valid and as many invalid cases for each operation."""
        self._real = self._things()
        for operation in self.operations:
            for mode in GenerationMode:
                self._exercise(operation, mode, examples)
            if operation.method.lower() != "get":
                self._real = self._things()
        return self

    def _things(self):
        http = self._service.http
        collection = Collection.create(http)
        faces = populate(collection, [0, 1], [0])
        return {
            "collection": collection.name,
            "subject_id": faces[0]["subject_id"],
            "into": faces[1]["subject_id"],
            "face_id": faces[0]["id"],
            "training_id": collection.start_training()["id"],
            "key_id": ok(http.post("/v1/keys", json={"role": "identify"}), 201)["id"],
            "version": 0,
        }

    def _exercise(self, operation, mode, examples):
        @hypothesis.seed(self._random.getrandbits(32))
        @hypothesis.settings(
            max_examples=examples,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
            derandomize=False,
            deadline=None,
            database=None,
        )
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def generate(case):
            cases.append(case)

        cases = []
        # An operation with no input has no invalid case.
        with suppress(hypothesis.errors.Unsatisfiable, SkipTest):
            generate()
        for case in cases:
            self._send(case)

    def _send(self, case):
        if self._random.random() < _REAL_SHARE:
            real = self._real | dict.fromkeys(("file", "source", "target"), face(0, next(self._people)))
            for values in (case.path_parameters, case.body):
                if isinstance(values, dict):
                    values.update({name: real[name] for name in values.keys() & real.keys()})
        response = case.call(self._service.api.url, headers={"Authorization": f"Bearer {ADMIN_KEY}"})
        self.statuses[response.status_code] += 1
        try:
            case.validate_response(response, checks=self._checks)
        except FailureGroup as group:
            self.failures[case.operation.label] = [str(failure) for failure in group.exceptions]
